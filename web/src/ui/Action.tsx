import { type ComponentProps, type MouseEvent, type ReactNode, useEffect, useState } from 'react';
import { PAUSE_MS, useJustActed } from '../api/action.ts';

interface ActionProps extends ComponentProps<'button'> {
  /** It has just appeared under a pointer that was aimed at something else. Change its `key` to make it wait again. */
  isNew?: boolean;
  busy?: boolean;
}

/** A button that changes something. It takes no click that could have been meant for what was there a moment ago. */
export function Action({ isNew = false, busy = false, onClick, type = 'button', ...rest }: ActionProps): ReactNode {
  const [hasWaited, setHasWaited] = useState(!isNew);
  useEffect(() => {
    const timer = setTimeout(() => setHasWaited(true), PAUSE_MS);
    return (): void => clearTimeout(timer);
  }, []);
  const isHeld = useJustActed() || busy || !hasWaited;
  // A form's Enter key arrives as a click on its submit button, so this stops that too.
  const click = (event: MouseEvent<HTMLButtonElement>): void => (isHeld ? event.preventDefault() : onClick?.(event));
  // A `disabled` button would drop the keyboard's focus.
  return <button {...rest} type={type} aria-disabled={isHeld} onClick={click} />;
}
