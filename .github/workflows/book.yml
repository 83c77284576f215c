name: Check and publish the book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/spurious
          key: data-${{ hashFiles('helpers/spurious/data/sources/*.py') }}
      # This asks for the site's address. Until Pages is set up there is none, and the checks go on.
      - id: pages
        if: github.event_name == 'push'
        uses: actions/configure-pages@v5
        continue-on-error: true
      - run: bash .ci/run
        env:
          SPURIOUS_SITE: ${{ steps.pages.outputs.base_url }}
          SPURIOUS_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html
      - uses: actions/upload-artifact@v4
        with:
          name: portable
          path: _build/html/portable/*.ipynb

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4

  # Colab opens notebooks only from a repository, so the portable ones get a branch of their own.
  colab:
    needs: publish
    runs-on: ubuntu-24.04
    concurrency: portable
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: portable
          path: portable
      - uses: peaceiris/actions-gh-pages@v4
        with:
          github_token: ${{ secrets.GITHUB_TOKEN }}
          publish_dir: portable
          publish_branch: portable
          force_orphan: true
