workflow: issue-bot
cases:
  - name: an approved fix is opened, and its checks pass
    inputs: { issue: 7 }
    shell: &passing
      issue: &issue { stdout: '{"title":"Totals lack the tax","body":"","comments":[]}' }
      fix: { stdout: 13 passed }
      open: { stdout: "" }
      checks: { stdout: "" }
      passed: { stdout: "test pass" }
    answers: &fixed
      fix: Changed the sign and added a test.
    approvals: { review: [{ reject: Name the constant. }, approve] }
    expect:
      status: succeeded
      nodes: { fix: succeeded, open: succeeded, passed: succeeded }

  - name: nothing is pushed before the answer
    inputs: { issue: 7 }
    shell: *passing
    answers: *fixed
    expect:
      status: paused
      nodes: { review: paused, open: pending }
