# frozen_string_literal: true

module Puppet
  class Settings
    # The module path of an environment.conf, which modules read to find data in one another.
    class EnvironmentConf
      attr_reader :path_to_env

      def self.load_from(folder, base_path)
        new(folder, base_path)
      end

      def initialize(folder, base_path)
        @path_to_env = File.expand_path(folder)
        @base_path = base_path
      end

      def modulepath
        folders = written('modulepath')&.split(':') || ['modules', *@base_path]
        folders.flat_map { |folder| expand(folder) }.join(':')
      end

      private

      def written(name)
        file = File.join(path_to_env, 'environment.conf')
        File.read(file)[/^\s*#{name}\s*=\s*["']?(.*?)["']?\s*$/, 1] if File.exist?(file)
      end

      # A variable is left for the caller.
      def expand(folder)
        return folder if folder.start_with?('$')

        path = File.expand_path(folder, path_to_env)
        path.match?(/[*?{\[]/) ? Dir.glob(path) : path
      end
    end
  end
end
