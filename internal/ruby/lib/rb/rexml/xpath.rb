# frozen_string_literal: true

require 'rexml/xpath_parser'

module REXML
  # Finds nodes by XPath 1.0.
  module XPath
    def self.match(node, path = '*', namespaces = nil, variables = {})
      query = XPathParser.new(path || '*', namespaces, variables).parse
      [query.call(XPathParser::Focus.new(node, 1, 1))].flatten(1)
    end

    def self.first(...)
      match(...).first
    end

    def self.each(*args, &block)
      match(*args).each(&block)
    end
  end

  # The values of XPath: lists of nodes, strings, numbers and booleans.
  module XPathValues
    module_function

    def children(node)
      node.is_a?(Parent) ? node.children.grep_v(XMLDecl) : []
    end

    def descendants(node)
      children(node).flat_map { |child| [child, *descendants(child)] }
    end

    def parent(node)
      node.is_a?(Attribute) ? node.element : node.parent
    end

    def ancestors(node)
      parent(node) ? [parent(node), *ancestors(parent(node))] : []
    end

    def siblings(node, side)
      __refuse__('the siblings of an attribute') if node.is_a?(Attribute)
      all = node.parent ? node.parent.children : [node]
      here = all.index { |sibling| sibling.equal?(node) }
      side == :after ? all.drop(here + 1) : all.take(here).reverse
    end

    # Unlike the standard, REXML keeps a node that it reaches twice, and leaves a single list in the order of its axis.
    def merge(lists)
      lists = lists.reject(&:empty?)
      return lists.flatten(1) if lists.size < 2

      lists.flatten(1).sort_by.with_index { |node, found| [place(node), found] }
    end

    def place(node)
      node = node.element if node.is_a?(Attribute)
      node.parent ? place(node.parent) << node.parent.index(node) : []
    end

    def string(value)
      case value
      when Array then string(value.first)
      when Parent then descendants(value).grep(Text).map(&:value).join
      when Text, Attribute then value.value
      when Float then value.to_s.delete_suffix('.0')
      else value.to_s
      end
    end

    def name_of(nodes, form)
      nodes.first.public_send(form) if nodes.first.is_a?(Namespace)
    end

    def number(value)
      value.is_a?(Numeric) ? value : string(value)[/\A\s*(-?(?:\d+\.?\d*|\.\d+))\s*\z/, 1]&.to_f || Float::NAN
    end

    def boolean(value)
      ![false, [], '', 0].include?(value) && !(value.is_a?(Float) && value.nan?)
    end

    def compare(left, operator, right)
      return boolean(left).public_send(operator, boolean(right)) if [left, right].any? { |v| [true, false].include?(v) }

      kind = %w[== !=].include?(operator) && !numeric?(left, right) ? :string : :number
      [left].flatten(1).product([right].flatten(1)).any? { |a, b| send(kind, a).public_send(operator, send(kind, b)) }
    end

    # REXML compares nodes as numbers with a text that looks like one.
    def numeric?(*operands)
      operands.any?(Numeric) || (operands.one?(Array) && operands.grep(String).any?(/\A\d+(?:\.\d+)?\z/))
    end

    AXES = {
      'child' => method(:children), 'descendant' => method(:descendants), 'ancestor' => method(:ancestors),
      'self' => ->(node) { [node] }, 'parent' => ->(node) { [parent(node)].compact },
      'descendant-or-self' => ->(node) { [node, *descendants(node)] },
      'ancestor-or-self' => ->(node) { [node, *ancestors(node)] },
      'attribute' => ->(node) { node.is_a?(Element) ? node.attributes.to_a : [] },
      'following-sibling' => ->(node) { siblings(node, :after) },
      'preceding-sibling' => ->(node) { siblings(node, :before) }
    }.freeze

    # Each takes the focus, and then its arguments. One that gives nil is refused.
    FUNCTIONS = {
      'last' => :size.to_proc, 'position' => :position.to_proc, 'count' => ->(_, nodes) { nodes.size },
      'not' => ->(_, value) { !boolean(value) }, 'true' => ->(_) { true }, 'false' => ->(_) { false },
      'string' => ->(focus, value = focus.node) { string(value) },
      'number' => ->(focus, value = focus.node) { number(value) },
      'name' => ->(focus, nodes = [focus.node]) { name_of(nodes, :expanded_name) },
      'local-name' => ->(focus, nodes = [focus.node]) { name_of(nodes, :name) },
      'contains' => ->(_, text, part) { string(text).include?(string(part)) },
      'starts-with' => ->(_, text, part) { string(text).start_with?(string(part)) },
      'concat' => ->(_, *parts) { parts.map { |part| string(part) }.join },
      'string-length' => ->(focus, value = focus.node) { string(value).size },
      'normalize-space' => ->(focus, value = focus.node) { string(value).split.join(' ') }
    }.freeze
  end
end
