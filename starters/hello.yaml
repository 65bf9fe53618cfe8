name: hello
description: A first run, with no agent, key or network. Shows parallel nodes, a `when` and a join.
errexit: true

inputs:
  name: { default: world, description: Whom to greet }

nodes:
  # Nothing orders these two, so they start together.
  - id: greet
    bash: echo "Hello, $TRAMLINE_INPUTS_name!"

  - id: place
    bash: if git rev-parse --git-dir >/dev/null 2>&1; then echo repository; else echo folder; fi

  # One of these runs, and the other is skipped.
  - id: in-repository
    depends_on: [place]
    when: $place.output == 'repository'
    bash: echo "This is a git repository, so try review-changes next."

  - id: in-folder
    depends_on: [place]
    when: $place.output == 'folder'
    bash: echo "To write a workflow of your own here, type tramline init."

  # The join. An output reaches a shell as a variable, and never as part of its source.
  - id: report
    depends_on: [greet, in-repository, in-folder]
    trigger_rule: none_failed_min_one_success
    bash: |
      echo "$TRAMLINE_NODE_greet_OUTPUT $TRAMLINE_NODE_in_repository_OUTPUT$TRAMLINE_NODE_in_folder_OUTPUT"
