# frozen_string_literal: true

require 'fileutils/tree'
require 'fileutils/mode'
require 'fileutils/actions'

# Commands on files, named as in a shell. Each is a thin layer over Actions.
module FileUtils
  # Defines a command, under each of its names, that takes noop: and verbose: besides its own options.
  def self.command(action, *others)
    [action, *others].each do |name|
      define_method(name) do |*args, noop: nil, verbose: nil, **options, &block|
        Actions.check(action, args, options)
        warn [name, *args].join(' ') if verbose
        noop ? Actions.pretend(action, args) : Actions.public_send(action, *args, **options, &block)
      end
      module_function name
    end
  end

  # Defines a command that takes no keywords.
  def self.plain(action, *others)
    [action, *others].each do |name|
      define_method(name) { |*args| Actions.public_send(action, *args) }
      module_function name
    end
  end
  private_class_method :command, :plain

  command :mkdir_p, :makedirs, :mkpath
  command :rm, :remove
  command :rm_f, :safe_unlink
  command :rm_rf, :rmtree
  command :cp, :copy
  command :mv, :move
  command :ln, :link
  command :ln_s, :symlink
  command :cd, :chdir
  %i[mkdir rmdir rm_r cp_r ln_sf install touch chmod chmod_R chown chown_R].each { |name| command name }

  plain :remove_entry, :remove_dir
  plain :pwd, :getwd
  plain :compare_file, :identical?, :cmp
  %i[remove_entry_secure remove_file copy_file copy_entry copy_stream uptodate?].each { |name| plain name }
end
