# Deploys the site to GitHub Pages, and puts its notebooks on a branch for Colab.
name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: write
  pages: write
  id-token: write

concurrency:
  group: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
          cache: pip
      - run: make strict
      # A push made with this workflow's token would start no Pages build.
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - id: deployment
        uses: actions/deploy-pages@v5
      - name: Push the notebooks to gh-pages, where Colab's links find them
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          .venv/bin/python -m pip install ghp-import==2.1.0
          .venv/bin/ghp-import --no-history --push --force --prefix notebooks _build/html/notebooks
