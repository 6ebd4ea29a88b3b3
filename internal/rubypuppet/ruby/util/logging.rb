# frozen_string_literal: true

module Puppet
  module Util
    # The log, as far as code speaks to it directly.
    class Log
      class << self
        def levels
          %i[debug info notice warning err alert emerg crit]
        end

        def eachlevel(&block)
          levels.each(&block)
        end

        def validlevel?(name)
          levels.include?(name)
        end

        def level
          :notice
        end

        def create(entry)
          Pullet.log(entry.fetch(:level), entry[:message], entry[:source])
        end
      end
    end

    # Gives an object a method for each level of the log. Its messages carry its name.
    module Logging
      Log.eachlevel do |level|
        define_method(level) do |*words, &block|
          send_log(level, block ? block.call : words.join(' '))
        end
      end

      def send_log(level, message)
        Pullet.log(level, message, self)
      end

      def log_exception(exception, message = nil, _options = {})
        err(message.is_a?(String) ? message : exception.message)
      end

      def log_and_raise(exception, message)
        log_exception(exception, message)
        raise exception.class, "#{message}\n#{exception}"
      end

      %i[deprecation_warning warn_once].each do |method|
        define_method(method) { |*arguments| Puppet.send(method, *arguments) }
      end
    end

    # Messages that are logged once, however often they are given.
    module Warnings
      module_function

      SAID = {} # rubocop:disable Style/MutableConstant

      { warnonce: :warning, notice_once: :notice, debug_once: :debug }.each do |method, level|
        define_method(method) do |message|
          Puppet.send(level, message) unless SAID[message]
          SAID[message] = true
          nil
        end
      end
    end

    # Raising errors that know their place in a manifest.
    module Errors
      def self.error_location(file, line = nil, column = nil)
        ParseError.new('', file, line, column).message.strip
      end

      def self.error_location_with_space(*place)
        ParseError.new('', *place).message
      end

      # Takes an optional class, a message, and an optional cause.
      def fail(*arguments)
        kind = arguments.first.is_a?(Class) ? arguments.shift : Error
        arguments.pop if arguments.size > 1
        raise adderrorcontext(kind.new(arguments.join(' ')))
      end

      def devfail(message)
        self.fail(DevError, message)
      end

      def adderrorcontext(error, _cause = nil)
        return error unless error.is_a?(ExternalFileError)

        error.file ||= file if respond_to?(:file)
        error.line ||= line if respond_to?(:line)
        error
      end

      def error_context
        Errors.error_location_with_space(file, line)
      end
    end

    # The tags of a resource.
    module Tagging
      def tag(*names)
        parts = names.flatten.compact.flat_map { |name| [name.to_s.downcase, *name.to_s.downcase.split('::')] }
        @tags = (@tags || []) | parts
      end
      alias tag_if_valid tag

      def tags
        Set.new(@tags)
      end

      def tagged?(*names)
        names.flatten.any? { |name| tags.include?(name.to_s.downcase) }
      end

      def merge_tags_from(other)
        @tags = (@tags || []) | other.tags.to_a
      end
    end

    # Defining a method of one object.
    module Meta
      def meta_def(name, &body)
        define_singleton_method(name, &body)
      end
    end

    # The documentation of a type, an attribute or a provider.
    module Docs
      include Meta

      attr_writer :doc
      attr_accessor :nodoc

      def self.scrub(text)
        text.to_s.strip
      end

      def desc(text)
        @doc = text
      end

      def doc
        @doc || ''
      end
    end
  end
end
