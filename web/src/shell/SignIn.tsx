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
        Open the link that <code>tramline serve</code> printed, or paste it here. Each start of the server makes a new
        one.
      </p>
      {location.hash === '#wrong-token' && (
        <Notice tone="error">That token is wrong, or is from an earlier start of the server.</Notice>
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
