// The first process in a sandbox. It is Perl, which starts in 2 ms where Node takes 40, and can listen where a shell cannot.
import type { Command, Policy } from '../process/types.ts';

/** Where a sandbox sees its sockets and its git config. */
export const OWN_FOLDER = '/run/tramline';

const INIT = String.raw`
my ($ports, $names, @command) = @ARGV;

# Each port on the sandbox's loopback is relayed to a Unix socket, on which Tramline listens outside.
my @listeners;
for my $port (split /,/, $ports) {
  for my $address (pack('S n C4 x8', 2, $port, 127, 0, 0, 1), pack('S n x19 C x4', 10, $port, 1)) {
    socket(my $socket, unpack('S', $address), 1, 0) or next;
    push @listeners, [$socket, $port] if bind($socket, $address) && listen($socket, 512);
  }
}
sub copy {
  my ($from, $to) = @_;
  while (sysread $from, my $bytes, 65536) {
    substr($bytes, 0, syswrite($to, $bytes) || exit) = '' while length $bytes;
  }
  shutdown $to, 1;
  exit;
}
my $relay;
if (@listeners && !($relay = fork // die "fork: $!\n")) {
  $SIG{CHLD} = 'IGNORE';
  my $all = '';
  vec($all, fileno $_->[0], 1) = 1 for @listeners;
  while (1) {
    select(my $ready = $all, undef, undef, undef) > 0 or next;
    for (grep { vec $ready, fileno $_->[0], 1 } @listeners) {
      accept(my $inner, $_->[0]) or next;
      next if fork // 1;
      socket(my $outer, 1, 1, 0);
      connect($outer, pack('S Z108', 1, "${OWN_FOLDER}/$_->[1]")) or exit;
      fork ? copy($inner, $outer) : copy($outer, $inner);
    }
  }
}

# When this process exits, the kernel ends every other in the sandbox. It would not end the relay if a trial finds no confinement.
if (my $child = fork // die "fork: $!\n") {
  1 until wait == $child;
  kill 'KILL', $relay if $relay;
  exit($? & 127 ? 128 + ($? & 127) : $? >> 8);
}

# From its version 9, Landlock can deny every Unix socket that was made outside. Once it is on, it also denies moving a
# file to another folder, unless a rule allows that.
if ($^O eq 'linux' && syscall(444, 0, 0, 1) >= 9) {
  my ($unix, $move) = (1 << 16, 1 << 13);
  my $rules = syscall(444, my $handled = pack('Q', $unix | $move), 8, 0);
  open my $top, '<', '/' or die "/: $!\n";
  syscall(445, $rules, 1, my $rule = pack('Q l', $move, fileno $top), 0) == 0 && syscall(446, $rules, 0) == 0
    or die "Landlock: $!\n";
}
my $place = 0;
%ENV = map { $_, $ENV{'_' . $place++} } split /=/, $names;
$SIG{INT} = $SIG{TERM} = 'DEFAULT';
exec { $command[0] } @command;
warn "$command[0]: $!\n";
exit 127;
`.replaceAll(/^\s*#.*\n/gm, '');

/**
 * The words that run `command` inside, and the variables to start them with. The node's variables travel under
 * numbers, so that one such as `LD_PRELOAD` means nothing to the programs that run before the sandbox is closed.
 */
export function throughInit(
  perl: string,
  ports: number[],
  command: Command,
  variables: Policy['env'],
): { words: string[]; env: Policy['env'] } {
  const given = Object.entries(variables).filter(([name, value]) => value !== undefined && /^[^=]+$/.test(name));
  const run = 'shell' in command ? [command.shell, '-c', command.source] : [command.program];
  return {
    words: [perl, '-e', INIT, '--', ports.join(','), given.map(([name]) => name).join('='), ...run, ...command.args],
    env: Object.fromEntries(given.map(([, value], place) => [`_${place}`, value])),
  };
}
