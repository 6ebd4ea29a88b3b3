# frozen_string_literal: true

# What requiring the gem deep_merge, which Puppet brings along, adds to Hash. Each of these changes its receiver.
class Hash
  def deep_merge!(other, options = {})
    DeepMerge.deep_merge!(other, self, options)
  end

  def deep_merge(other, options = {})
    DeepMerge.deep_merge!(other, self, { preserve_unmergeables: true, **options })
  end

  def ko_deep_merge!(other, options = {})
    DeepMerge.deep_merge!(other, self, { knockout_prefix: '--', **options })
  end
end
