# frozen_string_literal: true

module Puppet
  module Util
    # Where a ParsedFile provider's text is kept. Each kind is a subclass with read and write.
    class FileType
      class FileReadError < Error; end

      # Wraps the read and write of every kind.
      module Framing
        def read
          super.to_s.gsub(/# HEADER.*\n/, '')
        rescue SystemCallError, IOError => e
          raise Error, "#{self.class} could not read #{@path}: #{e}"
        end

        def write(text)
          super
        rescue SystemCallError, IOError => e
          raise Error, "#{self.class} could not write #{@path}: #{e}"
        end
      end

      KINDS = {} # rubocop:disable Style/MutableConstant

      class << self
        attr_reader :name

        def newfiletype(name, &block)
          made = Class.new(FileType) { @name = name }
          Pullet.name_class(FileType, "FileType#{name.to_s.capitalize}", made)
          made.class_eval(&block)
          KINDS[name] = made.prepend(Framing)
        end

        def filetype(name)
          KINDS[name]
        end
      end

      attr_accessor :path

      def initialize(path, default_mode = nil)
        @path = path or raise ArgumentError, 'Path is nil'
        @default_mode = default_mode
      end

      newfiletype(:flat) do
        define_method(:read) { File.read(@path) if File.exist?(@path) }
        define_method(:write) { |text| Pullet.replace(@path, text, @default_mode || 0o600) }
        define_method(:remove) { FileUtils.rm_f(@path) }
        define_method(:backup) { Pullet.back_up(@path) }
      end

      newfiletype(:ram) do
        texts = {}
        define_method(:read) { texts[@path] }
        define_method(:write) { |text| texts[@path] = text }
        define_method(:remove) { texts.delete(@path) }
      end

      # The path is a user's name.
      newfiletype(:crontab) do
        define_method(:read) do
          Execution.execute(['crontab', '-u', @path, '-l']) if Util.uid(@path)
        rescue ExecutionFailure => e
          raise FileReadError, "Could not read crontab for #{@path}: #{e}" unless e.message.include?('no crontab for')
        end
        define_method(:remove) { Execution.execute(['crontab', '-u', @path, '-r']) }
        define_method(:write) do |text|
          output, status = Open3.capture2e('crontab', '-u', @path, '-', stdin_data: text)
          raise Error, "Cannot write the #{@path} user's crontab: #{output.strip}" unless status.success?
        end
      end
    end
  end
end
