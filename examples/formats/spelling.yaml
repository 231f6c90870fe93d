python: 3.10
mode: 0400
image: python:${python}
volume:
  mode: ${mode}
next: ${python + 1}
