import '@fontsource-variable/inter/wght.css';
import './styles/base.css';
import './styles/controls.css';
import './styles/content.css';
import './styles/list.css';
import './styles/output.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { BrowserRouter, Link, Navigate, Route, Routes } from 'react-router';
import { queryClient } from './api/queries.ts';
import { PAGES } from './shell/pages.ts';
import { Shell } from './shell/Shell.tsx';
import { Page } from './ui/Parts.tsx';
import { Empty } from './ui/States.tsx';

const notFound = (
  <Page title="Not found">
    <Empty title="There is no such page">
      <Link to="/runs">Go to the runs</Link>
    </Empty>
  </Page>
);

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <BrowserRouter>
        <Routes>
          <Route element={<Shell />}>
            <Route index element={<Navigate to="/runs" replace />} />
            {PAGES.map(({ path, Component }) => (
              <Route key={path} path={path} element={<Component />} />
            ))}
            <Route path="*" element={notFound} />
          </Route>
        </Routes>
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
