name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container: python:3.15
    strategy:
      fail-fast: false
      matrix:
        script: [run, package]
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/${{ matrix.script }}
