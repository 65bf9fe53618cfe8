workflow: investigate
cases:
  - name: a lesson is noted
    inputs: { question: Why do the payment tests fail at night? }
    answers:
      look: { answer: They read the local date., lesson: The payment tests need TZ=UTC. }
    real: [note, answer]
    expect:
      status: succeeded
      output: They read the local date.
      nodes: { note: succeeded }

  - name: nothing new is not noted
    inputs: { question: Where is the licence? }
    answers:
      look: { answer: In LICENSE., lesson: "" }
    real: [answer]
    expect:
      status: succeeded
      output: In LICENSE.
      nodes: { note: skipped }
