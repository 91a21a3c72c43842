name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container: python:${{ matrix.python }}
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.15"]
        script: [run, package]
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/${{ matrix.script }}
