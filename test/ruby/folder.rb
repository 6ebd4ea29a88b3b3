# frozen_string_literal: true

# The folder, the variables and the umask that a call with side effects starts from, and what it leaves of them.
module Folder
  TOP = '/tmp/probe'
  VARIABLES = { 'PATH' => '/usr/bin:/bin', 'HOME' => "#{TOP}/sub", 'TMPDIR' => "#{TOP}/hollow", 'USER' => 'root',
                'A' => '1', 'B' => 'two' }.freeze
  FILES = { 'a.txt' => "one\ntwo é\n\nthree", 'empty' => '', 'run.sh' => "echo ran \"$@\"\n", 'code.rb' => "1\n",
            'sub/b.txt' => %({"a": [1]}\n), 'resolv.conf' => "nameserver 127.0.0.1\nsearch a b\n" }.freeze

  module_function

  def around
    prepare
    $stdout = $stderr = printed = StringIO.new
    "#{yield} prints #{printed.string.b} in #{Dir.pwd} #{File.umask} #{ENV.to_h.sort.inspect.b} with #{changes}"
  ensure
    $stdout = STDOUT
    $stderr = STDERR
    $VERBOSE = nil
  end

  def prepare
    ENV.clear.update(VARIABLES)
    File.umask(0o022)
    @pristine ? restore(@left || contents) : refill
    @left = nil
    Dir.chdir(TOP)
  end

  def restore(left)
    return refill if (@pristine - left).any?

    (left - @pristine).each { |name, *| FileUtils.rm_rf(TOP + name) }
  end

  def refill
    FileUtils.rm_rf(TOP)
    [TOP, "#{TOP}/sub", "#{TOP}/hollow"].each { |path| Dir.mkdir(path) }
    FILES.each { |name, text| File.write("#{TOP}/#{name}", text) && File.utime(9, 9, "#{TOP}/#{name}") }
    File.chmod(0o755, "#{TOP}/run.sh")
    { 'link' => 'a.txt', 'dangling' => 'none' }.each { |name, target| File.symlink(target, "#{TOP}/#{name}") }
    @pristine = contents
  end

  def changes
    @left = contents
    [@left - @pristine, (@pristine - @left).map(&:first)].inspect.b
  end

  def contents(folder = TOP)
    Dir.children(folder).sort.flat_map do |name|
      path = "#{folder}/#{name}"
      stat = File.lstat(path)
      [[path.delete_prefix(TOP), *describe(path, stat)], *(contents(path) if stat.directory?)]
    end
  end

  def describe(path, stat)
    content = stat.symlink? ? File.readlink(path) : stat.file? && File.binread(path)
    [stat.mode.to_s(8), stat.uid, stat.gid, stat.file? && stat.nlink, [stat.mtime.to_f, 1000].min, content]
  end
end
