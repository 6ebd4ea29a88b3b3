# frozen_string_literal: true

module FileUtils
  # Work on one file, or on a folder with all below it. No symlink below the top is followed.
  module Tree
    PATH = ->(given) { given.is_a?(String) || given.respond_to?(:to_path) }

    module_function

    def paths(list)
      [list].flatten.map { |path| File.path(path) }
    end

    def exist?(path)
      File.exist?(path) || File.symlink?(path)
    end

    def folder?(path)
      File.directory?(path) && !File.symlink?(path)
    end

    def walk(path, &block)
      yield path
      Dir.children(path).each { |name| walk(File.join(path, name), &block) } if folder?(path)
    end

    # Yields each source with the place that it goes to, which is inside the target if that is a folder.
    # For a single source, it gives what the block does.
    def pair(sources, target, distinct: true)
      target = File.path(target)
      inside = sources.is_a?(Array) || File.directory?(target)
      results = paths(sources).map do |source|
        to = inside ? File.join(target, File.basename(source)) : target
        raise ArgumentError, "same file: #{source} and #{to}" if distinct && File.identical?(source, to)

        yield source, to
      end
      sources.is_a?(Array) ? sources : results.first
    end

    singleton_class.__takes__('pair', Object, PATH, Hash)

    def forgiving(force)
      yield
    rescue StandardError
      raise unless force
    end

    def remove(path, force)
      forgiving(force) do
        next File.unlink(path) unless folder?(path)

        Dir.children(path).each { |name| remove(File.join(path, name), force) }
        Dir.rmdir(path)
      end
    end

    def make(path, mode)
      mode ? Dir.mkdir(path, mode) : Dir.mkdir(path)
      File.chmod(mode, path) if mode
    end

    def make_with_parents(path, mode)
      return if File.directory?(path)

      make_with_parents(File.dirname(path), mode)
      make(path, mode)
    rescue Errno::EEXIST
      raise unless File.directory?(path)
    end

    def copy_content(from, to)
      File.open(from, 'rb') do |input|
        File.open(to, 'wb', input.stat.mode & 0o7777) { |output| IO.copy_stream(input, output) }
      end
    end

    def copy(from, to, preserve, replace)
      File.unlink(to) if replace && exist?(to) && !folder?(to)
      if File.symlink?(from)
        File.symlink(File.readlink(from), to)
      elsif File.directory?(from)
        copy_folder(from, to, preserve, replace)
      else
        copy_content(from, to)
      end
      copy_metadata(File.lstat(from), to) if preserve
    end

    def copy_folder(from, to, preserve, replace)
      check_outside(from, to)
      Dir.mkdir(to) unless File.directory?(to)
      Dir.children(from).each { |name| copy(File.join(from, name), File.join(to, name), preserve, replace) }
    end

    def check_outside(from, to)
      return unless "#{File.expand_path(to)}/".start_with?("#{File.expand_path(from)}/")

      __refuse__('copying a folder into itself') unless to.match?(%r{\A#{Regexp.escape(from)}/[^/]})
      raise ArgumentError, "cannot copy directory #{from} to itself #{to}"
    end

    def copy_metadata(stat, to)
      File.utime(stat.atime, stat.mtime, to) unless stat.symlink?
      mode = stat.mode & 0o7777
      begin
        File.lchown(stat.uid, stat.gid, to)
      rescue Errno::EPERM, Errno::EACCES
        mode &= 0o1777
      end
      File.chmod(mode, to) unless stat.symlink?
    end

    def move(from, to)
      raise Errno::EEXIST, to if folder?(to)

      File.rename(from, to)
    rescue Errno::EXDEV, Errno::EPERM
      copy(from, to, true, true)
      remove(from, false)
    end
  end
end
