import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Boundary } from './Boundary.tsx';
import { Text } from './Text.tsx';

/** Parsing takes more than linear time on some texts, so a longer one is shown as it is. */
const MAX_CHARACTERS = 30_000;

const PLUGINS = [remarkGfm];

function Outward({ href = '', children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!/^(https?|mailto):/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}

// Loading an image would tell its host, and so could carry data off the machine. It becomes a link instead.
const COMPONENTS: Components = {
  a: Outward,
  img: ({ src, alt }) => <Outward href={src}>[image{alt && `: ${alt}`}]</Outward>,
};

/** Markdown that someone else wrote. HTML in it is shown as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <Text text={text} />;
  if (text.length > MAX_CHARACTERS) return plain;
  return (
    <Boundary key={text} fallback={plain}>
      <div className="markdown">
        <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </ReactMarkdown>
      </div>
    </Boundary>
  );
});
