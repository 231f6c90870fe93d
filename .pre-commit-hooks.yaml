- id: hil-eval-check
  name: hil-eval check
  description: Finds misspelt names, wrong calls and type errors in every branch, with no values or providers.
  language: rust
  entry: hil-eval check
  args: [--each]
  files: \.(tf|tofu|tfvars)(\.json)?$
  require_serial: true
