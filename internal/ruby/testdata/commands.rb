# Each paragraph is a program that runs commands, in an empty folder. test/ruby/record.sh writes commands.want.

ENV['A'] = 'one'; p `echo $A`, IO.popen(%w[printenv A]).read, Open3.capture2('printenv', 'A').first; ENV.delete('A'); p `printenv A`, $?.exitstatus

p Open3.capture2({ 'A' => '1', 'HOME' => nil }, 'echo "$A-$HOME"').first, Open3.capture2({ 'A' => '2' }, '/usr/bin/env', unsetenv_others: true).first, ENV['A']

Dir.mkdir('bin'); File.write('bin/tool', "#!/bin/sh\necho mine\n"); File.chmod(0o755, 'bin/tool'); ENV['PATH'] = "#{Dir.pwd}/bin:#{ENV['PATH']}"
p `tool`, system('tool >/dev/null'), Open3.capture2('./tool', chdir: 'bin').first

FileUtils.mkdir_p('a/b'); top = Dir.pwd
Dir.chdir('a') { p `pwd`.chomp.delete_prefix(top); system('touch x'); Dir.chdir('b') { File.write('y', '') }; p Dir['**/*'].sort }; p Dir.pwd == top
begin; Dir.chdir('a') { raise 'x' }; rescue; p Dir.pwd == top; end

old = File.umask(0o077); system('touch a'); File.write('b', ''); system('touch c', umask: 0o002); FileUtils.mkdir_p('d'); File.umask(old)
p %w[a b c d].map { format('%o', File.stat(_1).mode & 0o777) }

p system('exit 3'), $?.exitstatus, system('no-such-program'), $?.exitstatus, system('true', 'x'), $?.success?, (`no-such-program` rescue $!.class), `no-such-program 2>&1`.empty?

system('echo a; echo b >&2', out: 'o', err: %i[child out]); system('echo c', out: %w[o a]); File.open('p', 'w') { system('cat', in: 'o', out: _1) }; p File.read('p')

# Differs: what a command writes to pullet's own output is dropped.
system('echo a; echo b >&2', out: 'o', err: :out); p File.read('o').lines.first

o, e, s = Open3.capture3('cat; echo e >&2; exit 2', stdin_data: 'x' * 100_000); p o.size, e, s.exitstatus, s.success?, Open3.capture2e('sh', '-c', 'echo 1; echo 2 >&2').first

Open3.popen3('tr a b') { |i, o, e, t| i.puts 'aa'; i.close; p o.read, e.read, t.value.success? }; IO.popen('cat', 'r+') { |io| io.write 'x'; io.close_write; p io.read }; p $?.to_i

pid = Process.spawn('sleep 60'); Process.kill('TERM', pid); Process.wait(pid); p $?.signaled?, $?.termsig, $?.exitstatus, $?.success?

begin; Timeout.timeout(0.05) { Dir.chdir('/') { `exec sleep 1` } }; rescue Timeout::Error; p Dir.pwd == '/'; end

p `echo #{Shellwords.escape("a b'$c")}`, %x(printf '%s' "é").encoding, Open3.capture2('echo', '$A', '*').first, `printf 'a\\0b'`.split("\0"), (system('false', exception: true) rescue $!.message)

saved = ENV.to_hash; ENV.update('LC_ALL' => 'C', 'X' => 'y'); p `echo $LC_ALL$X`; ENV.replace(saved); p ENV.key?('X'), ENV.fetch('X', 'no'), (ENV['X'] = 1 rescue $!.class), (ENV.fetch('X') rescue $!.message)

Tempfile.open('t') { |f| f.write('text'); f.flush; p `cat #{f.path}`, format('%o', f.stat.mode & 0o777) }; Dir.mktmpdir { |d| p Open3.capture2('ls', '-A', chdir: d).first }

File.write('s', "echo no shebang $1\n"); File.chmod(0o700, 's'); File.write('n', ''); p `./s 1`, system('./n'), (Open3.capture2('./n') rescue $!.class), (Open3.capture2('true', chdir: 'none') rescue $!.class)

p IO.popen([{ 'A' => 'x' }, 'sh', '-c', 'echo $A >&2', { err: %i[child out] }], &:readlines), IO.popen('echo a; echo b').each_line.map(&:chomp), Open3.capture2('cat', stdin_data: "\xff".b, binmode: true).first
