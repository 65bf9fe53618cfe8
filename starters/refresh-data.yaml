name: refresh-data
description: Put the files that change most often on the board, as a table. Needs no agent.
errexit: true

# Each successful run republishes its output under this key, and the board's Refresh button starts one.
snapshot: busiest-files

inputs:
  days: { type: integer, default: 90, description: How far back to look }

nodes:
  # Any source will do here: a query, an API or a log.
  - id: collect
    bash: git -c core.quotePath=false log --since="$TRAMLINE_INPUTS_days days ago" --no-renames --numstat --format=

  # The board shows an array of objects as a table. Output that does not match the schema is never published.
  - id: table
    depends_on: [collect]
    runtime: node
    script: |
      import { readFileSync } from 'node:fs';

      const rows = new Map();
      for (const line of readFileSync(process.env.TRAMLINE_NODE_collect_OUTPUT_FILE, 'utf8').split('\n')) {
        const [added, removed, file] = line.split('\t');
        if (!file) continue;
        const row = rows.get(file) ?? { file, commits: 0, lines: 0 };
        row.commits += 1;
        row.lines += Number(added) + Number(removed) || 0; // A binary file has no count.
        rows.set(file, row);
      }
      const busiest = [...rows.values()].sort((a, b) => b.commits - a.commits || b.lines - a.lines);
      console.log(JSON.stringify(busiest.slice(0, 15)));
    output_schema:
      type: array
      items:
        type: object
        required: [file, commits, lines]
        properties:
          file: { type: string }
          commits: { type: integer }
          lines: { type: integer }
