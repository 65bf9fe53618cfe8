name: fix-tests
description: Run the tests, fix what fails, have the fix reviewed, and commit it once you agree.
errexit: true

# Bounds the rounds of fixing. A run that reaches it fails.
maxSteps: 40

steps:
  - { id: begin, type: start, next: test }

  - id: test
    name: Run Tests
    type: shell
    config: &tests # Put your project's own command here.
      command: |
        if [ -f package.json ]; then npm test
        elif [ -f Cargo.toml ]; then cargo test
        elif [ -f go.mod ]; then go test ./...
        elif [ -f pyproject.toml ]; then python3 -m pytest
        else make test
        fi
      timeoutSeconds: 1800
      # When an agent in a chat runs the command, the exit code is read from a file, not from its report.
      verifyHash: true
    next: green

  - id: triage
    name: Triage
    type: decision
    config:
      prompt: |
        The tests failed. Answer FIX if a change to this project's code can mend that. Answer BLOCKED
        if the cause lies outside it, such as a missing tool, service or credential, and name the
        cause in your summary.

        {{steps.test.output.stdout}}
      branches:
        - { label: FIX }
        - { label: BLOCKED, isDefault: true }
    next: { FIX: fix, BLOCKED: blocked }

  - id: fix
    name: Fix
    type: instruction
    config:
      prompt: |
        Make the failing tests pass by mending the cause. Do not delete, skip or loosen a test, unless
        the test itself is wrong, and then say so. Do not commit. Report what was wrong and what you
        changed, and give a one-line commit subject as your summary.

        The first run of the tests:
        {{steps.test.output.stdout}}

        The run after your last fix, if there was one:
        {{steps.retest.output.stdout}}

        The reviewer's findings, if there are any:
        {{steps.review.output.findings}}
    next: review

  - id: review
    name: Review
    type: review
    config:
      prompt: |
        Read the uncommitted changes, and change nothing. Ask for a revision if they hide the failure
        and do not mend its cause, weaken a test, or touch what has nothing to do with it.
      maxIterations: 3
    next: { APPROVED: retest, REVISE: fix }

  - id: retest
    name: Run Tests Again
    type: shell
    config: *tests
    next: changes

  - id: changes
    name: List Changes
    type: shell
    config: { command: git status --short, verifyHash: true }
    next: confirm

  - id: confirm
    name: Confirm
    type: gate
    config:
      message: |
        The tests pass. Commit all of these files as "{{steps.fix.summary}}"?
        {{steps.changes.output.stdout}}
    next: commit

  - id: commit
    name: Commit
    type: shell
    irreversible: true
    config:
      command: git add --all && git commit --message {{steps.fix.summary}}
      verifyHash: true
    next: fixed

  - { id: green, type: end, config: { summaryTemplate: The tests already pass. } }
  - { id: fixed, type: end, config: { summaryTemplate: "The tests pass: {{steps.fix.summary}}" } }
  - { id: blocked, type: stop, config: { message: "The code is not at fault: {{steps.triage.summary}}" } }

# The exit code says whether the tests passed. No agent is asked.
transitions:
  - { id: first-run-failed, from: test, to: triage, label: FAILURE }
  - { id: still-failing, from: retest, to: fix, label: FAILURE }
