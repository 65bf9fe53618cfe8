name: release
description: Test, draft the notes from the commits, ask you, then publish a GitHub release.
errexit: true

inputs:
  version: { required: true, description: "The tag to create, such as v1.4.0" }

nodes:
  # Runs again on every resume, since the checkout may have moved on.
  - id: check
    always_run: true
    bash: |
      case $TRAMLINE_INPUTS_version in
        -* | '') echo "The version must be a tag's name, such as v1.4.0." >&2; exit 1 ;;
      esac
      if [ -n "$(git status --porcelain --untracked-files=no)" ]; then
        echo "Commit or stash your changes first." >&2; exit 1
      fi
      if git show-ref --verify --quiet "refs/tags/$TRAMLINE_INPUTS_version"; then
        echo "The tag $TRAMLINE_INPUTS_version exists already." >&2; exit 1
      fi
      git rev-parse HEAD

  - id: test
    depends_on: [check]
    always_run: true
    timeout: 30m
    # Put your project's own command here.
    bash: |
      if [ -f package.json ]; then npm test
      elif [ -f Cargo.toml ]; then cargo test
      elif [ -f go.mod ]; then go test ./...
      elif [ -f pyproject.toml ]; then python3 -m pytest
      else make test
      fi

  - id: commits
    depends_on: [check]
    bash: |
      previous=$(git describe --tags --abbrev=0 2>/dev/null || true)
      git log --no-merges --format='- %s%n%w(0,2,2)%b' "${previous:+$previous..}HEAD"

  - id: notes
    depends_on: [commits]
    allowed_tools: [Read, Grep, Glob]
    prompt: |
      Write the release notes of $inputs.version for the people who use this project. Put what breaks
      first, then what is new, then what is fixed, and leave out what users cannot notice. Claim
      nothing that the commits do not show. Reply with the notes alone, in Markdown.

      The commits:
      $commits.output

      What was wrong with the last draft, if there was one: $REJECTION_REASON

  # Rejecting with a message has the notes written again.
  - id: confirm
    depends_on: [test, notes]
    approval:
      message: |
        The tests pass. Publish $check.output as $inputs.version, with these notes?

        $notes.output
      on_reject: { rerun: notes }

  - id: publish
    depends_on: [confirm]
    irreversible: true
    bash: |
      gh release create "$TRAMLINE_INPUTS_version" --title "$TRAMLINE_INPUTS_version" \
        --target "$TRAMLINE_NODE_check_OUTPUT" --notes-file "$TRAMLINE_NODE_notes_OUTPUT_FILE"
