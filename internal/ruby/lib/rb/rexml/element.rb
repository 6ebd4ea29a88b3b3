# frozen_string_literal: true

module REXML
  # An element.
  class Element < Parent
    include Namespace
    include Texts

    attr_reader :elements, :attributes
    attr_accessor :context

    def initialize(name = 'UNDEFINED', parent = nil, context = nil)
      super()
      @elements = Elements.new(self)
      @attributes = Attributes.new(self)
      @context = context
      name.is_a?(Element) ? copy(name) : self.name = name
      parent&.add(self)
    end

    def node_type
      :element
    end

    def root
      parent.nil? || parent.is_a?(Document) ? self : parent.root
    end

    def namespace(wanted = prefix)
      attributes[wanted.empty? ? 'xmlns' : "xmlns:#{wanted.delete_prefix('xmlns:')}"] ||
        (parent ? parent.namespace(wanted) : ('' if wanted.empty?))
    end

    def add_namespace(prefix, uri = nil)
      uri ? attributes["xmlns:#{prefix.delete_prefix('xmlns:')}"] = uri : attributes['xmlns'] = prefix
      self
    end

    def clone
      Element.new(self)
    end

    def deep_clone
      each_with_object(clone) { |child, copy| copy.add(child.is_a?(Element) ? child.deep_clone : child.clone) }
    end

    def [](where)
      where.is_a?(Integer) ? super : attributes[where.to_s]
    end

    def attribute(name)
      attributes.get_attribute(name)
    end

    def add_attribute(name, value = nil)
      name.is_a?(Attribute) ? attributes << name : attributes[name] = value
    end

    def add_attributes(pairs)
      pairs.each { |name, value| attributes[name] = value }
    end

    def delete_attribute(name)
      attribute(name)&.remove
    end

    def add_element(element = nil, pairs = nil)
      elements.add(element).tap { |added| added.add_attributes(pairs) if pairs }
    end

    def get_elements(path)
      elements.to_a(path)
    end

    def delete_element(element)
      elements.delete(element)
    end

    def each_element(path = nil, &block)
      elements.each(path, &block)
    end

    def each_recursive(&block)
      elements.each { |element| element.tap(&block).each_recursive(&block) }
      nil
    end

    %i[elements attributes].each { |part| define_method("has_#{part}?") { !public_send(part).empty? } }

    def next_element
      parent && parent.children.drop(parent.index(self) + 1).grep(Element).first
    end

    def previous_element
      parent && parent.children.take(parent.index(self)).grep(Element).last
    end

    def write(output = $stdout, indent = -1)
      (indent.negative? ? Formatters::Default.new : Formatters::Pretty.new(indent)).write(self, output)
    end

    def inspect
      "<#{[@expanded_name, *attributes.to_a.map(&:to_string)].join(' ')}#{size.zero? ? '/>' : '> ... </>'}"
    end

    private

    def copy(original)
      self.name = original.expanded_name
      @context = original.context
      original.attributes.each_attribute { |attribute| attributes << attribute.clone }
    end
  end
end
