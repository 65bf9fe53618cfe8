workflow: best-of-three
cases:
  - name: the try that the judge picks is kept
    inputs: { task: Add the tax to the total. }
    answers:
      work: Changed the sign.
      judge: { best: 1, why: It adds a test too. }
    expect:
      status: succeeded
      nodes: { tries: succeeded, keep: succeeded }
