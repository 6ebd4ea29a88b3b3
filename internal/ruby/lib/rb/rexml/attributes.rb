# frozen_string_literal: true

module REXML
  # A name that may have a prefix.
  module Namespace
    attr_reader :expanded_name

    def name=(name)
      @expanded_name = name
    end

    def name
      expanded_name[/[^:]*\z/]
    end
    alias local_name name

    def prefix
      expanded_name[/\A[^:]*(?=:)/].to_s
    end
  end

  # One attribute. Its value is kept as it was written.
  class Attribute
    include Namespace

    attr_accessor :element
    attr_reader :to_s
    alias parent element

    def initialize(name, source, element = nil)
      self.name = name
      @to_s = source.to_s
      @element = element
    end

    def value
      Text.unnormalize(to_s)
    end

    def node_type
      :attribute
    end

    def to_string
      return %(#{expanded_name}="#{to_s.gsub('"', '&quot;')}") if element&.context&.[](:attribute_quote) == :quote

      "#{expanded_name}='#{to_s.gsub("'", '&apos;')}'"
    end
    alias inspect to_string

    def remove
      element&.attributes&.delete(self)
    end
  end

  # The attributes of an element.
  class Attributes < Hash
    def initialize(element)
      super()
      @element = element
    end

    def get_attribute(name)
      fetch(name) { values.find { |attribute| attribute.name == name } }
    end

    def [](name)
      get_attribute(name)&.value
    end

    def []=(name, value)
      value = Attribute.new(name, Text.normalize(value)) unless value.nil? || value.is_a?(Attribute)
      value ? add(value) : delete(name)
    end

    def add(attribute)
      attribute.element = @element
      store(attribute.expanded_name, attribute)
    end
    alias << add

    def delete(attribute)
      super(attribute.is_a?(Attribute) ? attribute.expanded_name : attribute)
      @element
    end

    def each
      return to_enum unless block_given?

      each_attribute { |attribute| yield [attribute.expanded_name, attribute.value] }
    end

    def each_attribute(&block)
      values.each(&block)
    end

    alias to_a values
  end
end
