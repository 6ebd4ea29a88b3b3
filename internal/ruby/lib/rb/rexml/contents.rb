# frozen_string_literal: true

module REXML
  # The elements among the children of one, by XPath or by number from 1.
  class Elements
    include Enumerable

    def initialize(parent)
      @parent = parent
    end

    def [](where)
      return XPath.first(@parent, where) unless where.is_a?(Integer)
      raise "index (#{where}) must be >= 1" if where < 1

      to_a[where - 1]
    end

    def []=(where, element)
      self[where] ? self[where].replace_with(element) : add(element) && nil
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
      __refuse__('an element with no name') unless element
      added = @parent.add(element.is_a?(Element) ? element : Element.new(element))
      added.context = @parent.context
      added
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
      text = new_text(text.to_s) unless text.nil? || text.is_a?(Text)
      swap(get_text, text)
    end

    def add_text(text)
      return add(text) && self if text.is_a?(Child)
      return (self[-1] << text) && nil if self[-1].is_a?(Text)

      add(new_text(text)) && self
    end

    def has_text? # rubocop:disable Naming/PredicateName -- it is Ruby's name
      !get_text.nil?
    end

    private

    def swap(old, text)
      __refuse__('moving a node among its siblings') if text&.parent.equal?(self)
      insert_at(old ? index(old) : size, text) if text
      old&.remove
      self
    end

    def new_text(text)
      Context.check(context)
      Text.new(text, true)
    end
  end
end
