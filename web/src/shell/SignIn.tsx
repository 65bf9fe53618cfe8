import { KeyRound } from 'lucide-react';
import type { ReactNode, SubmitEvent } from 'react';
import { Empty, Notice } from '../ui/States.tsx';

function signIn(event: SubmitEvent<HTMLFormElement>): void {
  event.preventDefault();
  const pasted = String(new FormData(event.currentTarget).get('link')).trim();
  const here = new URL(location.href);
  here.searchParams.set('token', pasted.split('token=').at(-1) ?? '');
  here.hash = '';
  location.replace(here);
}

export function SignIn(): ReactNode {
  return (
    <Empty icon={KeyRound} title="This browser is not signed in">
      <title>Sign in · Tramline</title>
      <h1 className="unseen">Sign in</h1>
      <p>
        Run <code>tramline login</code> on the server's machine, and open its link or paste it here. The link that{' '}
        <code>tramline serve</code> printed works too.
      </p>
      {location.hash === '#wrong-token' && (
        <Notice tone="error">That token is wrong, has been used, or has expired.</Notice>
      )}
      <form className="row" onSubmit={signIn}>
        <input
          name="link"
          type="password"
          aria-label="Link or token"
          placeholder="Link or token"
          autoComplete="off"
          required
        />
        <button type="submit" className="button primary">
          Sign in
        </button>
      </form>
    </Empty>
  );
}
