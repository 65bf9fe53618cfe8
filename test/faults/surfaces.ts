// One life of each kind of process: it makes one move on a run. `rested` resolves when the run is at rest.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

export const SIGNAL = { event: 'go', id: 'only-one', payload: 'green' };
export const CHOICE = 'left';

export function cli(box, { action, id, flags = [] }) {
  const commands = {
    start: ['run', 'main'],
    wake: ['wake'],
    signal: ['signal', id, SIGNAL.event, '--id', SIGNAL.id, '--payload', JSON.stringify(SIGNAL.payload)],
    answer: ['answer', id, 'pick', '--choose', CHOICE],
  };
  const child = box.spawn(...(commands[action] ?? [action, id, ...flags]), '--json');
  const rested = child.done.then(({ code, stdout, stderr }) => {
    if (code !== 0 && code !== 3) throw new Error(`${action} exited with ${code}: ${stderr}${stdout}`);
  });
  return { child, rested };
}

/** Starts `tramline mcp`. `call` gives a tool's result. */
export function mcpClient(box) {
  const child = box.spawn('mcp');
  child.stdin.on('error', () => {});
  const waiting = new Map();
  // A kill may cut the last line short.
  createInterface(child.stdout).on('line', (line) => line.endsWith('}') && waiting.get(JSON.parse(line).id)?.(line));
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const request = (method, params) =>
    new Promise((resolve) => {
      waiting.set(waiting.size + 1, (line) => resolve(JSON.parse(line)));
      send({ id: waiting.size, method, params });
    });
  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const ready = request('initialize', hello).then(() => send({ method: 'notifications/initialized' }));
  const ask = (method, params) => ready.then(() => request(method, params));
  return { child, ask, call: (name, given) => ask('tools/call', { name, arguments: given }) };
}

/** It has no tool that sends a signal. */
export function mcp(box, { action, id, ticket }) {
  const { child, call } = mcpClient(box);
  const calls = {
    start: ['ccw_start', { workflow: 'main', drive: 'engine' }],
    resume: ['ccw_resume', { instanceId: id }],
    wake: ['ccw_status', { instanceId: id }],
    answer: ['ccw_continue', { instanceId: id, ticket, result: { choose: [CHOICE] } }],
    approve: ['ccw_continue', { instanceId: id, ticket, result: { approved: true } }],
  };
  const rested = call(...calls[action]).then((reply) => {
    if (!reply.result || reply.result.isError) throw new Error(`${action} was refused: ${JSON.stringify(reply)}`);
  });
  return { child, rested };
}

export function http(box, { action, id }) {
  const child = box.spawn('serve', '--port', '0', '--json');
  const rested = once(createInterface(child.stdout), 'line').then(async ([line]) => {
    const { url, token } = JSON.parse(line);
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const ask = async (path, body) => {
      const response = await fetch(`${url}/api/runs${path}`, { headers, ...(body && { method: 'POST', body }) });
      if (!response.ok) throw new Error(`${action} was refused: ${await response.text()}`);
      return response.json();
    };
    const body = { start: { workflow: 'main' }, signal: SIGNAL, answer: { node: 'pick', choose: [CHOICE] } }[action];
    const path = action === 'start' ? '' : `/${id}/${action}`;
    let record = await (action === 'wake' ? ask(`/${id}`) : ask(path, JSON.stringify(body ?? {})));
    while (record.status === 'running' || record.sleeping.some(({ until }) => until)) {
      await sleep(100);
      record = await ask(`/${record.id}`);
    }
  });
  return { child, rested };
}
