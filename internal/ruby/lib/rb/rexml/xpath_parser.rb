# frozen_string_literal: true

module REXML
  # The rules of XPath for the steps of a path. A step is a lambda from a list of nodes to another.
  module XPathSteps
    KINDS = { 'node' => Object, 'text' => Text, 'comment' => Comment }.freeze

    private

    def path
      absolute = %w[/ //].include?(peek)
      steps = absolute ? [->(nodes) { [[*nodes, *XPathValues.ancestors(nodes.first)].last] }] : [step]
      return walk(steps) if @tokens == ['/'] && @tokens.shift

      walk(steps + further_steps)
    end

    def further_steps
      steps = []
      while (slash = take('/', '//'))
        steps << descent if slash == '//'
        steps << step
      end
      steps
    end

    # With another axis after it, REXML's // reaches nodes that the standard's does not.
    def descent
      refuse if %w[. ..].include?(peek) || (@tokens[1] == '::' && !%w[child attribute].include?(peek))
      along('descendant-or-self', Object, [])
    end

    def walk(steps, start = ->(focus) { [focus.node] })
      ->(focus) { steps.reduce(start.call(focus)) { |nodes, step| step.call(nodes) } }
    end

    def step
      shorthand = { '.' => 'self', '..' => 'parent' }[take('.', '..')]
      name = shorthand || axis_name
      kind = name == 'attribute' ? Attribute : Element
      along(name, shorthand ? Object : node_test(kind), predicates)
    end

    def along(name, test, filters)
      axis = XPathValues::AXES.fetch(name) { refuse }
      lambda do |nodes|
        lists = nodes.map { |node| axis.call(node).grep(test) }
        refuse if lists.size > 1 && disorders?(name, lists)
        XPathValues.merge(filters.each_with_index.reduce(lists) { |kept, (filter, i)| narrow(kept, filter, i) })
      end
    end

    # REXML cannot put these lists into one order.
    def disorders?(axis, lists)
      axis == 'preceding-sibling' || (axis == 'parent' && lists.flatten(1).any?(Document))
    end

    def axis_name
      return 'attribute' if take('@')

      @tokens[1] == '::' ? @tokens.shift(2).first : 'child'
    end

    def node_test(kind)
      name = @tokens.shift || refuse
      return expect(')') && KINDS.fetch(name) { refuse } if take('(')

      refuse unless name.match?(/\A[*[:alpha:]_]/)
      name_test(kind, name)
    end

    def name_test(kind, name)
      prefix, _, local = name.rpartition(':')
      refuse if prefix == 'xmlns'
      ->(node) { node.is_a?(kind) && !node.is_a?(Document) && (name == '*' || named?(node, prefix, local)) }
    end

    def named?(node, prefix, local)
      return false unless ['*', node.name].include?(local)
      return node.prefix == prefix if node.is_a?(Attribute)

      node.namespace == (@namespaces ? @namespaces.fetch(prefix, '') : node.namespace(prefix))
    end

    def predicates
      filters = []
      filters << expression.tap { expect(']') } while take('[')
      filters
    end

    # Once one predicate has left several lists, REXML counts positions in its own way, so they are withheld.
    def narrow(lists, filter, earlier)
      counts = earlier.zero? || lists.count(&:any?) < 2
      lists.map do |nodes|
        nodes.select.with_index(1) do |node, position|
          focus = XPathParser::Focus.new(node, *([position, nodes.size] if counts))
          keeps?(filter.call(focus), focus)
        end
      end
    end

    def keeps?(result, focus)
      return result == (focus.position || refuse) if result.is_a?(Numeric)

      result.is_a?(String) || XPathValues.boolean(result)
    end
  end

  # Turns an XPath into a lambda of a Focus. What it does not know, it refuses.
  class XPathParser
    include XPathSteps

    Focus = Struct.new(:node, :position, :size) # rubocop:disable Lint/StructNewOverride -- it is XPath's word
    TOKEN = %r{"[^"]*"|'[^']*'|\d+(?:\.\d+)?|//|::|\.\.|[!<>]=|\$?[[:alpha:]_][-\w.]*(?::(?:\*|[-\w.]+))?|\S}.freeze
    LEVELS = [%w[or], %w[and], %w[= !=], %w[< <= > >=], %w[+ -], %w[|]].freeze

    def initialize(source, namespaces, variables)
      @source = source
      @tokens = source.scan(TOKEN)
      @namespaces = namespaces
      @variables = variables
    end

    def parse
      expression.tap { refuse unless @tokens.empty? }
    end

    private

    def refuse
      __refuse__("the XPath #{@source}")
    end

    def peek
      @tokens.first
    end

    def take(*wanted)
      @tokens.shift if wanted.include?(peek)
    end

    def expect(token)
      take(token) || refuse
    end

    def expression(level = 0)
      return primary if level == LEVELS.size

      left = expression(level + 1)
      left = binary(left, @tokens.shift, expression(level + 1)) while LEVELS[level].include?(peek)
      left
    end

    def binary(left, operator, right)
      ->(focus) { combine(operator, left.call(focus), right.call(focus)) }
    end

    def combine(operator, *operands)
      case operator
      when 'or', 'and' then operands.map { |value| XPathValues.boolean(value) }.reduce(operator == 'or' ? :| : :&)
      when '|' then operands.reduce(:|)
      when '+', '-' then operands.map { |value| XPathValues.number(value) }.reduce(operator)
      else XPathValues.compare(operands.first, operator.sub(/\A=/, '=='), operands.last)
      end
    end

    def primary
      return literal(@tokens.shift) if peek&.match?(/\A["'\d$]/)
      return group if take('(')

      @tokens[1] == '(' && !KINDS.key?(peek) ? function(@tokens.shift(2).first) : path
    end

    def literal(token)
      value = case token[0]
              when '$' then @variables.fetch(token[1..]) { refuse }
              when '"', "'" then token[1..-2]
              else token.to_f
              end
      ->(_) { value }
    end

    def group
      inner = expression.tap { expect(')') }
      steps = further_steps
      steps.empty? ? inner : walk(steps, inner)
    end

    def function(name)
      body = XPathValues::FUNCTIONS.fetch(name) { refuse }
      arguments = []
      arguments << expression.tap { take(',') } until take(')')
      ->(focus) { body.call(focus, *arguments.map { |argument| argument.call(focus) }).tap { refuse if _1.nil? } }
    end
  end
end
