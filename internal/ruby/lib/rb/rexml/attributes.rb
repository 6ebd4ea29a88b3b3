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

    attr_reader :element, :to_s

    def initialize(name, source = nil, element = nil)
      self.name = name
      @to_s = source.to_s
      self.element = element
    end

    def element=(element)
      @element = element
      Text.check_raw(to_s) if element
      itself
    end

    def value
      Text.unnormalize(to_s)
    end

    def clone
      Attribute.new(expanded_name, Text.normalize(value), element)
    end

    def node_type
      :attribute
    end

    def to_string
      quote = Context.quote(element, :attribute_quote)
      "#{expanded_name}=#{quote}#{to_s.gsub(quote, Text::ENTITIES.key(quote))}#{quote}"
    end
    alias inspect to_string

    def remove
      element&.attributes&.delete(self)
    end
  end

  # The attributes of an element, by their local names. Those that share one are in a Hash, by their prefixes.
  class Attributes < Hash
    def initialize(element)
      super()
      @element = element
    end

    def get_attribute(name)
      prefix, _, local = name.rpartition(':')
      found = namesakes(local)
      return found[prefix] unless prefix.empty?

      found.size > 1 ? found[@element.prefix] : found.values.first
    end

    def [](name)
      get_attribute(name)&.value
    end

    def []=(name, value)
      value = Attribute.new(name, Text.normalize(value)) unless value.nil? || value.is_a?(Attribute)
      value ? add(value).element : get_attribute(name)&.remove && nil
    end

    def add(attribute)
      attribute.element = @element
      keep(attribute.name, namesakes(attribute.name).merge(attribute.prefix => attribute))
      attribute
    end
    alias << add

    # If only one attribute has the local name, it goes, whatever its prefix.
    def delete(attribute)
      prefix, _, local = (attribute.is_a?(Attribute) ? attribute.expanded_name : attribute).rpartition(':')
      namesakes(local).size > 1 ? keep(local, namesakes(local).except(prefix)) : super(local, &nil)
      @element
    end

    def each
      return to_enum unless block_given?

      each_attribute { |attribute| yield [attribute.expanded_name, attribute.value] }
    end

    def each_attribute(&block)
      return to_enum(:each_attribute) unless block

      each_value { |entry| entry.is_a?(Hash) ? entry.each_value(&block) : yield(entry) }
    end

    def to_a
      values.flat_map { |entry| entry.is_a?(Hash) ? entry.values : entry }
    end

    def size
      to_a.size
    end
    alias length size

    private

    def namesakes(local)
      entry = fetch(local, {})
      entry.is_a?(Hash) ? entry : { entry.prefix => entry }
    end

    def keep(local, by_prefix)
      store(local, by_prefix.size > 1 ? by_prefix : by_prefix.values.first)
    end
  end
end
