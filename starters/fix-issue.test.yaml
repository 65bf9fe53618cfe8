workflow: fix-issue
cases:
  - name: a fix passes both gates
    inputs: { issue: 7 }
    shell: &passing
      issue: { stdout: '{"title":"Totals lack the tax","body":"","comments":[]}' }
      implement: { stdout: 13 passed }
      changes: { stdout: "" }
      retest: { stdout: 13 passed }
      open: { stdout: "" }
    answers: &fixable
      plan: { fixable: true, title: Add the tax to the total, plan: Change the sign in src/total.js. }
      implement: Changed the sign and added a test.
      confirm: Named the constant.
    approvals: { agree: approve, confirm: approve }
    expect:
      status: succeeded
      nodes: { give-up: skipped, implement: succeeded, confirm: succeeded, open: succeeded }

  - name: a rejected change is reworked and shown again
    inputs: { issue: 7 }
    shell: *passing
    answers: *fixable
    approvals: { agree: approve, confirm: [{ reject: Name the constant. }, wait] }
    expect:
      status: paused
      nodes: { implement: succeeded, open: pending }

  - name: a plan that is sent back is made again
    inputs: { issue: 7 }
    shell: *passing
    answers: *fixable
    approvals: { agree: [{ reject: Cover refunds too. }, approve] }
    expect:
      status: paused
      nodes: { agree: succeeded, confirm: paused }

  - name: an issue that cannot be fixed cancels the run
    inputs: { issue: 7 }
    shell:
      issue: { stdout: '{"title":"It is broken","body":"","comments":[]}' }
    answers:
      plan: { fixable: false, title: "", plan: It does not say what is broken. }
    expect:
      status: cancelled
      nodes: { plan: succeeded }
