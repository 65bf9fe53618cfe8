// A scope's children as child workflows, and its messages to them and to its parent as signals.
import { condition, getExternalWorkflowHandle, sleep, startChild, workflowInfo } from '@temporalio/workflow';
import { type Order, relationsOf, type ScopeEngine } from '../../engine/scope-engine.ts';
import { emptyRun } from '../../engine/state.ts';
import { messageOf } from '../../errors/refusal.ts';
import { type Brief, childIdOf, memoryOf, NAMES, WORKFLOW_TYPE } from '../protocol.ts';

const KNOCK_EVERY = '30s';

/** False if the workflow has closed. */
function signal(workflowId: string, name: string, payload: unknown): Promise<boolean> {
  return getExternalWorkflowHandle(workflowId)
    .signal(name, payload)
    .then(
      () => true,
      () => false,
    );
}

export class Family {
  private readonly brief: Brief;
  private readonly program: string;
  private readonly engine: ScopeEngine;
  private readonly lose: (child: string, error: string) => void;
  private readonly rootId = workflowInfo().workflowId.replace(/\/.*/s, '');
  private reported?: string;

  constructor(brief: Brief, program: string, engine: ScopeEngine, lose: Family['lose']) {
    this.brief = brief;
    this.program = program;
    this.engine = engine;
    this.lose = lose;
  }

  async carryOut(orders: Order[]): Promise<void> {
    await Promise.all(orders.map((order) => order.type === 'open' && this.open(order)));
    await Promise.all(
      orders.map((order) => order.type === 'send' && this.tell(order.child, NAMES.message, order.message)),
    );
  }

  /** Children from before a continue-as-new have no handle to fail, so those at work are knocked on now and then. */
  async watchInherited(): Promise<void> {
    const { links } = this.engine.relations;
    const inherited = new Map(links);
    const atWork = (): string[] =>
      [...inherited]
        .filter(([child, link]) => links.get(child) === link && !link.last?.resting)
        .map(([child]) => child);
    while (inherited.size > 0) {
      await condition(() => atWork().length > 0);
      await sleep(KNOCK_EVERY);
      await Promise.all(atWork().map((child) => this.tell(child, NAMES.knock)));
    }
  }

  private async tell(child: string, name: string, payload?: unknown): Promise<void> {
    const link = this.engine.relations.links.get(child);
    const isOpen = await signal(childIdOf(this.rootId, child), name, payload);
    if (!isOpen && this.engine.relations.links.get(child) === link)
      this.lose(child, 'It was lost: its workflow has closed.');
  }

  /** Tells the parent what has changed. False if there is no longer a parent to tell. */
  async report(): Promise<boolean> {
    const { parent } = workflowInfo();
    if (!parent || this.engine.root === '') return true;
    const report = this.engine.report();
    const { resting, spent, ending, starved } = report;
    const text = JSON.stringify(report);
    const isNews =
      this.reported !== undefined || resting || ending || starved || report.listening?.length || spent.turns > 0;
    if (!isNews || text === this.reported) return true;
    this.reported = text;
    return signal(parent.workflowId, NAMES.report, report);
  }

  private async open({ request, ceilings }: Order & { type: 'open' }): Promise<void> {
    const { child, spread } = request;
    const { launch, settings, lineage, lostAfterMs } = this.brief;
    const brief: Brief = {
      launch,
      settings,
      lostAfterMs,
      lineage: spread ? [child, ...lineage] : lineage,
      memory: memoryOf(emptyRun(), relationsOf(child, ceilings), { writer: '', from: 0, entries: [] }),
      opening: request,
    };
    for (;;) {
      try {
        const handle = await startChild(WORKFLOW_TYPE, {
          workflowId: childIdOf(this.rootId, child),
          args: [brief, this.program],
          // A child must outlive its parent's continue-as-new, so its ending comes as a report too.
          parentClosePolicy: 'ABANDON',
        });
        handle.result().catch((error: Error) => this.lose(child, `It was lost: ${messageOf(error.cause ?? error)}`));
        return;
      } catch (error) {
        // The same child's last try has reported its ending, and is about to close.
        if (!(error instanceof Error) || error.name !== 'WorkflowExecutionAlreadyStartedError') throw error;
        await sleep('1s');
      }
    }
  }
}
