workflow: try-a-change
cases:
  - name: the agent's account is the output
    inputs: { task: Add the tax to the total., model: fast }
    answers: { work: Changed the sign. }
    expect: { status: succeeded, output: Changed the sign. }
