import './shell.css';
import { CircleAlert, WifiOff } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link, NavLink, Outlet, useLocation, useNavigationType } from 'react-router';
import { get, UNREACHABLE } from '../api/client.ts';
import { POLL_MS, queryClient, useApi } from '../api/queries.ts';
import type { InboxEntry } from '../api/types.ts';
import { Boundary } from '../ui/Boundary.tsx';
import { lastSegment } from '../ui/format.ts';
import { Empty } from '../ui/States.tsx';
import logo from './logo.svg';
import { PAGES } from './pages.ts';
import { SignIn } from './SignIn.tsx';
import { ThemeSwitch } from './ThemeSwitch.tsx';

/** A server that takes longer than this to name its project is hung. */
const PATIENCE_MS = 4000;

const broken = (
  <Empty icon={CircleAlert} title="This page could not be drawn">
    Reload it. If that does not help, the browser's console has the error.
  </Empty>
);

export function Shell(): ReactNode {
  const inbox = useApi<InboxEntry[]>(['inbox'], {}, { refetchInterval: POLL_MS, refetchIntervalInBackground: true });
  const server = useApi<{ project: string }>(
    ['pulse'],
    {},
    { queryFn: () => get(['server'], {}, { signal: AbortSignal.timeout(PATIENCE_MS) }), refetchInterval: POLL_MS },
  );
  const project = server.data?.project;
  const status = server.error?.status;
  const cutOff = status === UNREACHABLE || status === 401;
  useEffect(() => (cutOff ? () => void queryClient.invalidateQueries() : undefined), [cutOff]);

  // The browser scrolls for Back and for a new document, but not for a link that the app follows itself.
  const location = useLocation();
  const isLink = useNavigationType() === 'PUSH';
  useEffect(() => {
    if (isLink && !location.state?.keepScroll) scrollTo(0, 0);
  }, [isLink, location]);

  return (
    <>
      <a className="skip button" href="#main">
        Skip to the content
      </a>
      <header className="masthead">
        <Link to="/runs" className="brand" aria-label="Tramline">
          <img src={logo} alt="" />
          <span>Tramline</span>
        </Link>
        <nav aria-label="Pages">
          {PAGES.map(
            ({ path, link }) =>
              link && (
                <NavLink key={path} to={path}>
                  <link.icon />
                  {link.label}
                  {path === '/inbox' && inbox.data?.length ? (
                    <span className="count waiting">{inbox.data.length}</span>
                  ) : null}
                </NavLink>
              ),
          )}
        </nav>
        <span className="project" title={project}>
          {project && lastSegment(project)}
        </span>
        <ThemeSwitch />
      </header>
      {status === UNREACHABLE && (
        <div className="offline" role="status">
          <WifiOff /> Reconnecting to the server… What you see may be out of date.
        </div>
      )}
      <main id="main" tabIndex={-1}>
        {status === 401 ? (
          <SignIn />
        ) : (
          <Boundary key={location.pathname.split('/', 3).join('/')} fallback={broken}>
            <Outlet />
          </Boundary>
        )}
      </main>
    </>
  );
}
