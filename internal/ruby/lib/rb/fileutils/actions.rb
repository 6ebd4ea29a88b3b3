# frozen_string_literal: true

module FileUtils
  # The commands that make and remove.
  module Making
    def mkdir(list, mode: nil)
      Tree.paths(list).each { |path| Tree.make(path, mode) }
    end

    def mkdir_p(list, mode: nil)
      Tree.paths(list).each { |path| Tree.make_with_parents(path, mode) }
    end

    def rmdir(list, parents: nil)
      Tree.paths(list).each do |path|
        Dir.rmdir(path)
        parent = File.dirname(path)
        Tree.forgiving(true) { rmdir(parent, parents: true) } if parents && !%w[. /].include?(parent)
      end
    end

    def remove_file(path, force = nil)
      Tree.forgiving(force) { File.unlink(path) }
    end

    def remove_entry(path, force = nil)
      Tree.remove(File.path(path), force)
    end

    def remove_entry_secure(path, force = nil)
      remove_entry(path, force)
      nil
    end
    __takes__('remove_entry remove_entry_secure remove_file', Tree::PATH, Object)

    def rm(list, force: nil)
      Tree.paths(list).each { |path| remove_file(path, force) }
    end

    def rm_f(list)
      rm(list, force: true)
    end

    def rm_r(list, force: nil, secure: nil) # rubocop:disable Lint/UnusedMethodArgument -- it always is
      Tree.paths(list).each { |path| Tree.remove(path, force) }
    end

    def rm_rf(list, secure: nil)
      rm_r(list, force: true, secure: secure)
    end

    def touch(list, mtime: nil, nocreate: nil)
      Tree.paths(list).each do |path|
        File.open(path, 'a', &:close) unless nocreate || File.exist?(path)
        File.utime(mtime, mtime, path)
      end
    end

    def ln(sources, target, force: nil)
      Tree.pair(sources, target, distinct: false) do |from, to|
        remove_file(to, true) if force
        File.link(from, to)
      end
    end

    def ln_s(sources, target, force: nil)
      Tree.pair(sources, target, distinct: false) do |from, to|
        remove_file(to, true) if force
        File.symlink(from, to)
      end
    end

    def ln_sf(sources, target)
      ln_s(sources, target, force: true)
    end
  end

  # The commands that copy and compare.
  module Copying
    def copy_file(from, to, preserve = nil, *dereference)
      __refuse__('copying a file without following its symlink') unless dereference.size < 2 && dereference.all?
      Tree.copy_content(from, to)
      Tree.copy_metadata(File.stat(from), to) if preserve
    end

    def copy_entry(from, to, preserve = nil, dereference_root = nil, remove_destination = nil)
      from = File.realpath(from) if dereference_root
      Tree.copy(File.path(from), File.path(to), preserve, remove_destination)
    end

    def copy_stream(from, to)
      IO.copy_stream(from, to)
    end

    def cp(sources, target, preserve: nil)
      Tree.pair(sources, target) { |from, to| copy_file(from, to, preserve) }
    end

    def cp_r(sources, target, preserve: nil, dereference_root: true, remove_destination: nil)
      Tree.pair(sources, target) { |from, to| copy_entry(from, to, preserve, dereference_root, remove_destination) }
    end

    def mv(sources, target, force: nil, secure: nil) # rubocop:disable Lint/UnusedMethodArgument -- it always is
      Tree.pair(sources, target) { |from, to| Tree.forgiving(force) { Tree.move(from, to) } }
    end

    def install(sources, target, mode: nil, preserve: nil, owner: nil, group: nil) # rubocop:disable Metrics/ParameterLists -- as in Ruby
      ids = Mode.ids(owner, group)
      Tree.pair(sources, target) do |from, to|
        next if File.exist?(to) && compare_file(from, to)

        replace(from, to, preserve)
        Mode.set(mode, to) if mode
        File.chown(*ids, to) if ids.any?
      end
    end

    def replace(from, to, preserve)
      stat = File.stat(from)
      remove_file(to, true)
      mkdir_p(File.dirname(to))
      Tree.copy_content(from, to)
      File.utime(stat.atime, stat.mtime, to) if preserve
    end

    def compare_file(one, other)
      File.size(one) == File.size(other) && Digest::SHA256.file(one) == Digest::SHA256.file(other)
    end

    def uptodate?(path, others)
      File.exist?(path) && others.all? { |other| !File.exist?(other) || File.mtime(path) > File.mtime(other) }
    end
  end

  # What the commands do.
  module Actions
    extend Making
    extend Copying

    module_function

    # Checks a call before anything is printed or changed.
    def check(action, args, options)
      parameters = method(action).parameters
      wanted = parameters.count { |kind, _| kind == :req }
      raise ArgumentError, "wrong number of arguments (given #{args.size}, expected #{wanted})" if args.size != wanted

      unknown = options.keys.find { |name| !parameters.include?([:key, name]) }
      __refuse__("the option #{unknown.inspect} of FileUtils.#{action}") if unknown
    end

    # Gives the result of a command with noop: true.
    def pretend(action, args)
      are_paths = [args.last].flatten.all? { |path| path.is_a?(String) || path.is_a?(Pathname) }
      __refuse__("this call of FileUtils.#{action} with noop:") if action == :cd || !are_paths
      Tree.paths(args.last) if action == :mkdir_p
    end

    def pwd
      Dir.pwd
    end

    def cd(path, &block)
      Dir.chdir(path, &block)
    end

    def chmod(mode, list)
      Tree.paths(list).each { |path| Mode.set(mode, path) }
    end

    def chown(user, group, list)
      ids = Mode.ids(user, group)
      Tree.paths(list).each { |path| File.lchown(*ids, path) }
    end

    define_singleton_method(:chmod_R) do |mode, list, force: nil|
      Tree.paths(list).each { |top| Tree.walk(top) { |path| Tree.forgiving(force) { Mode.set(mode, path) } } }
    end

    define_singleton_method(:chown_R) do |user, group, list, force: nil|
      ids = Mode.ids(user, group)
      Tree.paths(list).each { |top| Tree.walk(top) { |path| Tree.forgiving(force) { File.lchown(*ids, path) } } }
    end
  end
end
