# frozen_string_literal: true

module Puppet
  # Puppet's own names for what File, Dir and FileUtils do. A path is a String or a Pathname.
  module FileSystem
    # A temporary file that stays until it is unlinked.
    module Uniquefile
      def self.new(*arguments)
        Tempfile.new(*arguments)
      end

      def self.open_tmp(name, &block)
        Tempfile.create(name, &block)
      end
    end

    class << self
      %i[exist? file? directory? executable? writable? symlink? size stat lstat readlink binread
         expand_path].each do |name|
        define_method(name) { |path, *rest| File.send(name, path.to_s, *rest) }
      end

      { dir: :dirname, basename: :basename, children: :children, mkpath: :mkpath }.each do |name, method|
        define_method(name) { |path| pathname(path).send(method) }
      end

      { dir_string: :dirname, basename_string: :basename, path_string: :path }.each do |name, method|
        define_method(name) { |path| File.send(method, path.to_s) }
      end

      def pathname(path)
        Pathname.new(path.to_s)
      end
      alias assert_path pathname

      def read(path, _options = {})
        File.read(path.to_s)
      end

      def read_preserve_line_endings(path)
        read(path).delete_prefix("\uFEFF")
      end

      def each_line(path, &block)
        File.foreach(path.to_s, &block)
      end

      def open(path, permissions, mode, &block)
        File.open(path.to_s, *[mode, permissions].compact, &block)
      end

      def exclusive_open(path, permissions, mode = 'r', _timeout = nil)
        self.open(path, permissions, mode) do |file|
          file.flock(File::LOCK_EX)
          yield file
        end
      end

      def exclusive_create(path, permissions, &block)
        self.open(path, permissions, File::CREAT | File::EXCL | File::WRONLY, &block)
      end

      def replace_file(path, permissions = nil, &block)
        Util.replace_file(path, permissions || 0o640, &block)
        chmod(permissions, path) if permissions
      end

      def dir_exist?(path)
        directory?(dir(path))
      end

      def dir_mkpath(path)
        mkpath(dir(path))
      end

      def touch(path, **options)
        FileUtils.touch(path.to_s, **options.compact)
      end

      def chmod(mode, path)
        File.chmod(mode, path.to_s)
      end

      def symlink(target, path, options = {})
        FileUtils.symlink(target.to_s, path.to_s, **options)
      end

      def unlink(*paths)
        File.unlink(*paths.map(&:to_s))
      end
    end
  end
end
