name: try-a-change
description: Make one change with a given model. It is the child of best-of-three.

inputs:
  task: { required: true, description: The change to make }
  model: { default: balanced, description: A model or a tier }

nodes:
  - id: work
    model: $inputs.model
    prompt: |
      Make this change, and run the tests that cover it. Do not commit. End with a short account of what you did.

      $inputs.task
