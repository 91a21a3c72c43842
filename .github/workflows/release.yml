name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    uses: ./.github/workflows/ci.yml

  wheel:
    runs-on: ${{ matrix.system }}
    strategy:
      matrix:
        include:
          # A wheel holds no shared library, so it runs wherever Numba's own does.
          - { system: ubuntu-latest, tag: manylinux_2_28_x86_64 }
          - { system: ubuntu-24.04-arm, tag: manylinux_2_28_aarch64 }
          - { system: macos-latest, tag: macosx_12_0_arm64 }
          - { system: windows-latest, tag: win_amd64 }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install build wheel
      - run: python -m build --wheel
        env:
          PANNIER_LEVELS: all
      - run: python -m wheel tags --remove --platform-tag ${{ matrix.tag }} dist/*.whl
      - name: Check that nothing is left to compile
        run: |
          python -m pip install dist/*.whl
          pannier doctor | tee /dev/stderr | grep " 0 in the cache, 0 not compiled"
          pannier discover examples/shop.csv | grep "tonic water"
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.tag }}
          path: dist

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install build
      - run: python -m build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [tests, wheel, sdist]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
