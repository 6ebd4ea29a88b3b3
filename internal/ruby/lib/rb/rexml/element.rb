# frozen_string_literal: true

module REXML
  # The elements among the children of one, by XPath or by number from 1.
  class Elements
    include Enumerable

    def initialize(parent)
      @parent = parent
    end

    def [](where)
      return to_a(where).first unless where.is_a?(Integer)
      raise "index (#{where}) must be >= 1" if where < 1

      to_a[where - 1]
    end

    def []=(where, element)
      self[where] ? self[where].replace_with(element) : add(element)
    end

    def to_a(path = nil)
      (path ? XPath.match(@parent, path) : @parent.children).grep(Element)
    end

    def each(path = nil, &block)
      to_a(path).each(&block)
    end

    def collect(path = nil, &block)
      to_a(path).map(&block)
    end

    def size
      to_a.size
    end

    def empty?
      to_a.empty?
    end

    def add(element = nil)
      @parent.add(element.is_a?(Element) ? element : Element.new(element || ''))
    end
    alias << add

    def delete(element)
      element.is_a?(Element) ? @parent.delete(element) : self[element]&.remove
    end

    def delete_all(path)
      to_a(path).each(&:remove)
    end
  end

  # The text among the children of an element.
  module Texts
    def texts
      children.grep(Text)
    end

    def get_text(path = nil)
      (path ? elements[path] : self)&.texts&.first
    end

    def text(path = nil)
      get_text(path)&.value
    end

    def text=(text)
      text = Text.new(text.to_s, true) unless text.nil? || text.is_a?(Text)
      old = get_text
      insert_at(index(old) || size, text) if text
      old&.remove
    end

    def add_text(text)
      return add(text) && self if text.is_a?(Child)

      children.last.instance_of?(Text) ? children.last.value += text : add(Text.new(text, true))
      self
    end

    def has_text? # rubocop:disable Naming/PredicateName -- it is Ruby's name
      !get_text.nil?
    end
  end

  # An element.
  class Element < Parent
    include Namespace
    include Texts

    attr_reader :elements, :attributes
    attr_writer :context

    def initialize(name = 'UNDEFINED', parent = nil, context = nil)
      super()
      @elements = Elements.new(self)
      @attributes = Attributes.new(self)
      @context = context
      self.name = name.is_a?(Element) ? name.expanded_name : name
      name.attributes.each_attribute { |attribute| attributes << attribute.dup } if name.is_a?(Element)
      parent&.add(self)
    end

    def node_type
      :element
    end

    def context
      @context || parent&.context
    end

    def root
      parent.nil? || parent.is_a?(Document) ? self : parent.root
    end

    def namespace(wanted = prefix)
      attributes.fetch(wanted.empty? ? 'xmlns' : "xmlns:#{wanted}", nil)&.value ||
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
      children.each_with_object(clone) do |child, copy|
        copy.add(child.is_a?(Element) ? child.deep_clone : child.dup.tap { |leaf| leaf.parent = nil })
      end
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

    def add_element(element, pairs = nil)
      elements.add(element).tap { |added| added.add_attributes(pairs) if pairs }
    end

    { get_elements: :to_a, each_element: :each, delete_element: :delete }.each do |name, method|
      define_method(name) { |*args, &block| elements.public_send(method, *args, &block) }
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
      "<#{[expanded_name, *attributes.to_a.map(&:to_string)].join(' ')}#{size.zero? ? '/>' : '> ... </>'}"
    end
  end
end
