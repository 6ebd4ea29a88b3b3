# frozen_string_literal: true

module RSpec
  module Puppet
    # One way to find a fact's value: what the block of Facter.add describes.
    class Resolution
      attr_accessor :timeout

      def initialize(options)
        __refuse__('an aggregate fact in a spec') if options[:type] == :aggregate
        @weight = options[:weight]
        @code = proc { options[:value] }
        @confines = []
      end

      def confine(conditions = nil, &test)
        return conditions.each { |name, wanted| confine_to(name, wanted) } if conditions.is_a?(Hash)

        @confines << (conditions ? -> { fact_meets?(conditions, &test) } : test)
      end

      def setcode(command = nil, &code)
        @code = code || proc { Facter::Core::Execution.execute(command, on_fail: nil) }
      end

      attr_writer :weight
      alias has_weight weight=

      def weight
        @weight || @confines.size
      end

      # As in Facter, an error makes the value missing. A failed expectation is no StandardError.
      def value
        @code.call if @confines.all?(&:call)
      rescue StandardError
        nil
      end

      private

      def confine_to(name, wanted)
        matches = ->(value) { [wanted].flatten.any? { |one| Matchers.fuzzy?(folded(one), value) } }
        @confines << -> { fact_meets?(name, &matches) }
      end

      def fact_meets?(name)
        value = Facter.fact(name)&.value
        !value.nil? && (yield(folded(value)) || yield(value))
      end

      def folded(value)
        value.is_a?(String) || value.is_a?(Symbol) ? value.to_s.downcase : value
      end
    end

    # A fact as a unit spec meets it: one object for each name, so that its value can be stubbed.
    class Fact
      attr_reader :name

      def initialize(name)
        @name = name.to_sym
        @resolutions = []
      end

      def add(options = {}, &body)
        @resolutions << Resolution.new(options).tap { |resolution| resolution.instance_exec(&body) if body }
        flush
        self
      end

      def value
        @value ||= [resolve]
        @value.first
      end

      def flush
        @value = nil
      end

      private

      def resolve
        @resolutions.sort_by.with_index { |resolution, index| [-resolution.weight, index] }.each do |resolution|
          found = resolution.value
          return found unless found.nil?
        end
        Native.machine_fact(name.to_s)
      end
    end

    # Facter outside a compile: the module's own facts, over this machine's. Each example starts afresh.
    module Facts
      KNOWN = {} # rubocop:disable Style/MutableConstant
      LOADED = [] # rubocop:disable Style/MutableConstant

      def add(name, options = {}, &body)
        (KNOWN[name.to_s.downcase] ||= Fact.new(name)).add(options, &body)
      end

      def fact(name)
        return super if Native.compiling?

        name = name.to_s.downcase
        load_facts($LOAD_PATH.map { |folder| "#{folder}/facter/#{name}.rb" }) unless KNOWN[name]
        KNOWN[name] ||= Fact.new(name) unless Native.machine_fact(name).nil?
        loadfacts unless KNOWN[name]
        KNOWN[name]
      end
      alias [] fact

      def value(name)
        Native.compiling? ? super : fact(name)&.value
      end

      def loadfacts
        load_facts(Dir[File.expand_path('lib/facter/*.rb')].sort)
      end

      def clear
        [KNOWN, LOADED].each(&:clear)
      end
      alias reset clear

      def flush
        KNOWN.each_value(&:flush)
      end

      private

      def load_facts(files)
        files.select { |file| File.file?(file) }.each do |file|
          next if LOADED.include?(File.realpath(file))

          LOADED << File.realpath(file)
          Kernel.load(file)
        end
      end

      Facter.singleton_class.prepend(self)
      Core::Runner.after_each_example { [KNOWN, LOADED].each(&:clear) }
    end
  end
end
