# frozen_string_literal: true

module Puppet
  class Provider
    # A program that is looked up each time that it runs, since the run may install it.
    class Command
      attr_reader :name, :executable

      def initialize(name, executable, resolver = Util, executor = Util::Execution, options = {})
        @name = name
        @executable = executable
        @resolver = resolver
        @executor = executor
        @options = options
      end

      def execute(*arguments)
        program = @resolver.which(@executable) or raise MissingCommand, "Command #{@name} is missing"
        @executor.execute([program, *arguments], @options)
      end
    end

    # What the block of has_command may say.
    class CommandOptions
      attr_reader :optional

      def is_optional
        @optional = true
      end

      def environment(variables)
        @variables = to_h[:custom_environment].merge(variables)
      end

      def to_h
        { failonfail: true, combine: true, custom_environment: @variables || {} }
      end
    end

    # Running commands, for a provider and for its class.
    module Executing
      def execute(*arguments)
        Util::Execution.execute(*arguments)
      end

      def execpipe(*arguments, &block)
        Util::Execution.execpipe(*arguments, &block)
      end
    end

    # How a provider declares the programs that it runs. Each becomes a method.
    module Commands
      def commands(programs)
        programs.each { |name, path| has_command(name, path) }
      end

      def optional_commands(programs)
        programs.each { |name, path| has_command(name, path) { is_optional } }
      end

      def has_command(name, path, &block)
        options = CommandOptions.new
        options.instance_eval(&block) if block
        confine(exists: path, for_binary: true) unless options.optional
        (@commands ||= {})[name.to_sym] = path
        define_command(Command.new(name.to_sym, path, Util, Util::Execution, options.to_h))
      end

      def command(name)
        path = @commands && @commands[name.to_sym]
        return Util.which(path) if path
        return superclass.command(name) if superclass.respond_to?(:command)

        raise DevError, "No command #{name} defined for provider #{self.name}"
      end

      private

      # A method that exists stays, even one that is inherited.
      def define_command(command)
        name = command.name
        define_singleton_method(name) { |*words| command.execute(*words) } unless singleton_class.method_defined?(name)
        define_method(name) { |*words| self.class.send(name, *words) } unless method_defined?(name)
      end
    end
  end
end
