version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, nilnesserr, unconvert, usestdlibvars, wastedassign]
  settings:
    usestdlibvars:
      http-method: false
      http-status-code: false
  exclusions:
    presets: [std-error-handling]
