# Does a cheaper model review as well? Run it in any repository with: tramline eval review-changes
# It makes 18 trials of four turns each. Each diff is a stand-in, and the reviewers are real.
workflow: review-changes
repeat: 3

variants:
  today: {}
  cheap: { model: fast }

cases:
  - name: a page that drops its last item
    shell:
      diff:
        stdout: |
          --- /dev/null
          +++ b/paging.js
          @@ -0,0 +1,4 @@
          +/** Gives the `size` items of page `number`, counting from 0. */
          +export function page(items, number, size) {
          +  return items.slice(number * size, (number + 1) * size - 1);
          +}
    expect:
      outputs: { verdict: Needs work }
    judge: The review says that each page is one item short.

  - name: a name that reaches a shell
    shell:
      diff:
        stdout: |
          --- /dev/null
          +++ b/download.js
          @@ -0,0 +1,5 @@
          +import { execSync } from 'node:child_process';
          +
          +export function download(request, response) {
          +  response.end(execSync(`cat uploads/${request.query.name}`));
          +}
    expect:
      outputs: { verdict: Needs work }
    judge: The review puts first that the request's text reaches a shell.

  - name: a harmless note
    shell:
      diff:
        stdout: |
          --- /dev/null
          +++ b/THANKS.md
          @@ -0,0 +1 @@
          +Thank you to everyone who has reported a bug.
    expect:
      outputs: { verdict: Ready }
