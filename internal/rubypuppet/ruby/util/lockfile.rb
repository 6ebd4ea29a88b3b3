# frozen_string_literal: true

module Puppet
  module Util
    # A file whose presence is a lock. Facts read the agent's, to say whether it is disabled.
    class Lockfile
      attr_reader :file_path

      def initialize(path)
        @file_path = path
      end

      def locked?
        File.exist?(file_path)
      end

      def lock_data
        File.read(file_path) if locked?
      end
    end
  end
end
