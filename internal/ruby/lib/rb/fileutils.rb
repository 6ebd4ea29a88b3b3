# frozen_string_literal: true

require 'fileutils/tree'
require 'fileutils/mode'
require 'fileutils/actions'

# Commands on files, named as in a shell. Each is a thin layer over Actions.
module FileUtils
  # Defines a command under each of its names. Most take noop: and verbose: besides their own options.
  def self.command(*names)
    action = names.first
    names.each do |name|
      define_method(name) do |*args, noop: nil, verbose: nil, **options, &block|
        warn [name, *args].join(' ') if verbose
        Actions.public_send(action, *args, **options, &block) unless noop
      end
      module_function name
    end
  end
  private_class_method :command

  command :mkdir_p, :makedirs, :mkpath
  command :rm, :remove
  command :rm_f, :safe_unlink
  command :rm_rf, :rmtree
  command :remove_entry, :remove_entry_secure, :remove_dir
  command :cp, :copy
  command :mv, :move
  command :ln, :link
  command :ln_s, :symlink
  command :cd, :chdir
  command :pwd, :getwd
  command :compare_file, :identical?, :cmp
  %i[mkdir rmdir rm_r remove_file cp_r copy_file copy_entry copy_stream ln_sf install touch chmod chmod_R chown chown_R
     uptodate?].each { |name| command name }
end
