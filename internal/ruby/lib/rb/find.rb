# frozen_string_literal: true

# Walks folders from the top down, in the order of their names, and follows no symlink.
module Find
  def find(*paths, ignore_error: true, &block)
    return enum_for(:find, *paths, ignore_error: ignore_error) unless block

    missing = paths.find { |path| !File.exist?(path) }
    raise Errno::ENOENT, File.path(missing) if missing

    paths.each { |path| Find.visit(File.path(path), ignore_error, &block) }
    nil
  end

  def prune
    throw :prune
  end

  module_function :find, :prune

  def self.visit(path, lenient, &block)
    catch(:prune) do
      yield path.dup
      below(path, lenient).each { |name| visit(File.join(path, name), lenient, &block) }
    end
  end

  def self.below(path, lenient)
    File.lstat(path).directory? ? Dir.children(path).sort : []
  rescue SystemCallError
    raise unless lenient

    []
  end
end
