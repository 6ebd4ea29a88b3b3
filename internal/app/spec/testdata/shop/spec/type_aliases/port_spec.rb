# frozen_string_literal: true

require 'spec_helper'

describe 'Shop::Port' do
  context 'passed' do
    it { is_expected.to allow_values(1, 65_535) }
    it { is_expected.not_to allow_value('80') }
  end

  context 'failed' do
    it { is_expected.to allow_values(1, 0) }
  end
end
