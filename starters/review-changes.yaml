name: review-changes
description: Three read-only reviews of your changes, side by side, and one verdict.
errexit: true

inputs:
  base:
    default: HEAD
    description: What to compare with. HEAD reviews uncommitted work, and a branch all since you left it.

nodes:
  - id: diff
    bash: |
      since=$(git merge-base --end-of-options "$TRAMLINE_INPUTS_base" HEAD)
      git diff "$since" --
      # New files are changes too. With --no-index, git exits 1 on a difference.
      git ls-files -z --others --exclude-standard | while IFS= read -r -d '' file; do
        git diff --no-index -- /dev/null "$file" || true
      done

  - id: nothing
    depends_on: [diff]
    when: $diff.output == ''
    bash: echo "Nothing has changed since $TRAMLINE_INPUTS_base."

  - id: correctness
    depends_on: [diff]
    when: $diff.output != ''
    allowed_tools: [Read, Grep, Glob]
    prompt: |
      Look for bugs in this change: wrong logic, missed cases, races, and callers that it breaks.
      Read the code around it before you judge. For each finding, give the file, the line and an
      input that shows it. Leave style alone. If you find nothing, say so.

      $diff.output

  - id: security
    depends_on: [diff]
    when: $diff.output != ''
    allowed_tools: [Read, Grep, Glob]
    prompt: |
      Look for security faults in this change: untrusted text that reaches a shell, a query, a path
      or a page, a missing permission check, and exposed secrets. For each finding, give the file,
      the line and where the untrusted value comes from. If you find nothing, say so.

      $diff.output

  - id: tests
    depends_on: [diff]
    when: $diff.output != ''
    allowed_tools: [Read, Grep, Glob]
    prompt: |
      Judge how well this change is tested. Name each new behaviour that could break with no test
      failing, and each test that was weakened or cannot fail. If the tests are enough, say so.

      $diff.output

  - id: verdict
    depends_on: [correctness, security, tests]
    allowed_tools: [Read, Grep, Glob]
    prompt: |
      Three reviews of one change follow. Check each finding against the code, drop those that are
      wrong or repeated, and put the worst first. Reply in Markdown. Begin with "Ready" or
      "Needs work" and one sentence that says why.

      ## Correctness
      $correctness.output

      ## Security
      $security.output

      ## Tests
      $tests.output
