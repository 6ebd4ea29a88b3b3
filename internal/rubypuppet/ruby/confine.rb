# frozen_string_literal: true

module Puppet
  # One condition for a provider to work. The kind is a fact's or a setting's name, unless it is one of TESTS.
  class Confine
    TESTS = %i[exists command true false feature any].freeze

    attr_reader :kind, :values

    def initialize(kind, values)
      @kind = TESTS.include?(kind.to_sym) ? kind.to_sym : kind.to_s
      @values = values.is_a?(Array) ? values : [values]
    end

    # Whether it depends on facts alone, and so can be told from afar and stays so during a run.
    def on_fact?
      @kind.is_a?(String)
    end

    def valid?
      return fact_matches? if on_fact?
      return @values.any? if @kind == :any

      @values.all? { |value| passes?(value) }
    end

    private

    def fact_matches?
      actual = (Puppet.settings.valid?(@kind) ? Puppet[@kind] : Facter.value(@kind)).to_s.downcase
      @values.any? { |value| value.to_s.downcase == actual }
    end

    def passes?(value)
      case @kind
      when :exists then value && File.exist?(value)
      when :command then value && Util.which(value)
      when :feature then Puppet.features.send("#{value}?")
      else truth_of(value) == @kind
      end
    end

    # A lambda is called again until it has passed once.
    def truth_of(value)
      return @kind if @passed

      answer = value.respond_to?(:call) ? value.call : value
      (answer ? :true : :false).tap { |truth| @passed = truth == @kind && @values.one? }
    end
  end

  # The conditions of a provider. A subclass does not inherit them.
  module Confiner
    def confines
      @confines ||= []
    end

    def confine(conditions)
      binary = conditions.key?(:for_binary)
      conditions.each do |kind, values|
        confines << Confine.new(binary && kind == :exists ? :command : kind, values) unless kind == :for_binary
      end
    end

    def suitable?(*)
      confines.all?(&:valid?)
    end
  end
end
