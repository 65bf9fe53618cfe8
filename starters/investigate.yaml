name: investigate
description: Answer a question about this project, starting from what earlier runs learned.

inputs:
  question:
    required: true
    description: What to find out, such as why a test fails.

nodes:
  - id: look
    allowed_tools: [Read, Grep, Glob]
    memory:
      recall: { query: $inputs.question, limits: { maxItems: 5 } }
    prompt: |
      Answer this question from the project's files, and name the files that show it:
      $inputs.question

      These notes are from earlier work on the project. Start from those that apply, and check
      them, since the code may have changed:
      $memory.recall.items

      If you learned something that the notes lack and that would save the next reader time, give
      it as "lesson", in a few sentences that stand alone. Otherwise leave "lesson" empty.
    output_schema:
      type: object
      required: [answer, lesson]
      properties:
        answer: { type: string }
        lesson: { type: string }

  # No later run sees the entry until you approve it: tramline memory list --status pending
  - id: note
    depends_on: [look]
    when: $look.output.lesson != ''
    bash: "true"
    memory:
      writeback: { type: lesson, summary: $inputs.question, content: $look.output.lesson, staleAfterDays: 180 }

  - id: answer
    depends_on: [look]
    env: { ANSWER: $look.output.answer }
    bash: printf '%s\n' "$ANSWER"
